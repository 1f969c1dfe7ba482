"""hip-run puts a program on libhip however it finds HIP, and leaves it the rest of its own ROCm."""

from __future__ import annotations

import os
import shutil
import sys
import unittest
from pathlib import Path

from installs import (
    BUILD,
    DROPINS,
    HIP_RUN,
    NEW_STYLE,
    OLD_STYLE,
    PROBE,
    ROCR,
    InstallTest,
    compile_c,
    copy_rocr,
    library,
    linked_probe,
    run,
    runtime,
    system_library,
)

# It loads comgr by its bare name, as AMD's does.
HIPRTC = """
#include <dlfcn.h>
int hiprtcCompileProgram(void) { return 0; }
int hiprtcLinkCreate(void) { dlopen("libamd_comgr.so.3", RTLD_NOW); return 0; }
"""


class Styles(InstallTest):
    def test_run_paths(self) -> None:
        hip = self.install()
        for style in (OLD_STYLE, NEW_STYLE):
            with self.subTest(style):
                probe = linked_probe(self.folder / "probe", hip, style, "-Wl,-rpath,$ORIGIN/rocm/lib")
                self.assert_taken_over(probe, "linked")
                self.assert_taken_over(probe, hip.name)

    def test_dlopen_of_a_path(self) -> None:
        hip = self.install()
        self.assert_taken_over(PROBE, hip)
        self.assert_taken_over("env", "--chdir", self.folder, PROBE, "rocm/lib/" + hip.name)
        self.assert_taken_over(shutil.copy(PROBE, self.folder), "$ORIGIN/rocm/lib/" + hip.name)
        (self.lib / "libgpu.so").symlink_to(hip)
        self.assert_taken_over(PROBE, self.lib / "libgpu.so")

    def test_a_library_that_needs_hip(self) -> None:
        hip = self.install()
        plugin = library(self.folder / "plugin.so", "", hip, OLD_STYLE, "-Wl,-rpath,$ORIGIN/rocm/lib")
        self.assert_taken_over(PROBE, plugin)
        self.assert_taken_over("env", f"LD_PRELOAD={hip}", PROBE, "linked")

    def test_a_launcher_with_its_own_search_path(self) -> None:
        self.rocr = copy_rocr(self.lib)
        probe = linked_probe(self.folder / "probe", runtime(self.lib / "libamdhip64.so.6", "6.2", self.rocr))
        self.assert_taken_over("sh", "-c", f'LD_LIBRARY_PATH={self.lib} "$@"; exit', "sh", probe, "linked")

    def test_a_wheel_with_a_bare_name(self) -> None:
        self.rocr = copy_rocr(self.lib)
        for soname, newest, dropin in (("7", "7.1", "7"), ("6", "6.2", "6"), ("", "6.5", "7"), ("", "6.4", "6")):
            with self.subTest(soname=soname, newest=newest):
                name = f"libamdhip64.so.{soname}".rstrip(".")
                hip = runtime(self.lib / "libamdhip64.so", newest, self.rocr, "-Wl,-rpath,$ORIGIN", soname=name)
                self.assert_taken_over(PROBE, hip, dropin="libamdhip64.so." + dropin)
                self.assert_taken_over(PROBE, hip.name, dropin="libamdhip64.so." + dropin, LD_LIBRARY_PATH=self.lib)

    def test_a_wheel_with_renamed_libraries(self) -> None:
        self.rocr = copy_rocr(self.folder / "other.libs", "libhsa-runtime64-f.so")
        flags = [self.rocr, OLD_STYLE, "-Wl,-rpath,$ORIGIN/../../other.libs"]
        hip = runtime(self.lib / "libamdhip64-1a2b3c4d.so.7.0.51831", "6.5", *flags)
        probe = linked_probe(self.folder / "probe", hip, OLD_STYLE, f"-Wl,-rpath,{self.lib}")
        self.assert_taken_over(probe, "linked", dropin="libamdhip64.so.7")
        self.assert_taken_over(PROBE, hip, dropin="libamdhip64.so.7", PROBE_FIRST=self.rocr)

    def test_a_program_that_walks_the_search_path_itself(self) -> None:
        (self.lib / "libamdhip64.so").symlink_to(self.install("libamdhip64.so.7", "7.2"))
        for name in ("libamdhip64.so", "libamdhip64.so.7"):
            walk = 'exec "$0" "${LD_LIBRARY_PATH%%:*}/' + name + '" "$@"'
            self.assert_taken_over("sh", "-c", walk, PROBE, dropin="libamdhip64.so.7", LD_LIBRARY_PATH=self.lib)

    def test_both_abis_of_soname_5(self) -> None:
        for newest, dropin, release, words in (
            ("5.2", "libamdhip64.so.5", 502, "hipErrorOutOfMemory"),
            ("5.6", "5.7/libamdhip64.so.5", 507, "out of memory"),
        ):
            seen = run(
                PROBE, "libamdhip64.so.5", "gpu", LD_LIBRARY_PATH=self.install("libamdhip64.so.5", newest).parent
            )
            self.assert_on_libhip(seen, dropin, self.rocr)
            self.assertEqual((int(seen.lines["version"][0]) // 100000, seen.lines["error-string"]), (release, [words]))

    def test_libhips_other_files_on_the_search_path_decide_nothing(self) -> None:
        path = f"{DROPINS}/5.7:{self.install('libamdhip64.so.5', '5.2').parent}"
        self.assert_on_libhip(
            run(PROBE, "libamdhip64.so.5", "gpu", LD_LIBRARY_PATH=path), "libamdhip64.so.5", self.rocr
        )

    def test_no_runtime_to_displace(self) -> None:
        hip = self.install("libamdhip64.so.7", "7.2")
        probe = linked_probe(self.folder / "probe", hip)
        if not system_library(hip.name).exists():
            self.assert_on_libhip(run(probe, "linked", "gpu", ROCM_PATH=self.lib.parent), hip.name, self.rocr)
            seen = run(PROBE, DROPINS / hip.name, "gpu", ROCM_PATH=self.lib.parent)
            self.assert_on_libhip(seen, hip.name, self.rocr)
        self.assert_on_libhip(run("env", "LD_LIBRARY_PATH=", probe, "linked", "gpu"), hip.name, system_library(ROCR))

    def test_the_loader_as_the_command(self) -> None:
        probe = linked_probe(self.folder / "probe", self.install())
        self.assert_taken_over("/lib64/ld-linux-x86-64.so.2", "--library-path", self.lib, probe, "linked")


class RealInstalls(InstallTest):
    """AMD's own files, and not stand-ins."""

    def test_the_distributions(self) -> None:
        hip = system_library("libamdhip64.so")
        if not hip.exists():
            self.skipTest("AMD's runtime is not installed")
        major, minor = hip.name.split(".")[2:4]
        dropin = ("5.7/" if major == "5" and minor != "2" else "") + "libamdhip64.so." + major
        for name in (hip, "libamdhip64.so"):
            self.assert_on_libhip(run(PROBE, name, "gpu"), dropin, system_library(ROCR))

    def test_a_prefix_with_its_own_common_libraries(self) -> None:
        lib = Path(os.environ["LIBHIP_ROCM6"], "lib").resolve()
        if not os.environ["LIBHIP_ROCM6"]:
            self.skipTest("ROCm 6.3.3 is missing (see tools/deps)")
        for style in (OLD_STYLE, NEW_STYLE):
            probe = linked_probe(self.folder / "probe", lib / "libamdhip64.so", style, f"-Wl,-rpath,{lib}")
            self.assert_on_libhip(run(probe, "linked", "gpu"), "libamdhip64.so.6", lib / ROCR)
        seen = run(PROBE, lib / "libamdhip64.so", "gpu", "link")
        self.assert_on_libhip(seen, "libamdhip64.so.6", lib / ROCR)
        for stem in ("libhiprtc", "libamd_comgr", "libelf", "libzstd", "libdrm.", "libnuma"):
            self.assertEqual([path.parent for path in seen.mapped(stem)], [lib], stem)


class OwnRocm(InstallTest):
    def test_hiprtc_and_comgr(self) -> None:
        comgr = library(self.lib / "libamd_comgr.so.3", "")
        library(self.lib / "libhiprtc.so.6", HIPRTC)
        hiprtc = library(self.lib / "libhiprtc-0f0f.so.7", HIPRTC)
        hip = runtime(self.lib / "libamdhip64.so.7", "7.2", comgr, "-Wl,-rpath,$ORIGIN")
        seen = run(PROBE, hip, "link")
        self.assertEqual((seen.mapped("libhiprtc"), seen.mapped("libamd_comgr")), ([hiprtc], [comgr]))

    def test_the_linker_follows_the_abi_without_hip_run(self) -> None:
        hiprtcs = {abi: library(self.lib / f"libhiprtc.so.{abi}", HIPRTC) for abi in (6, 7)}
        for abi, hiprtc in hiprtcs.items():
            seen = run("--runtime=system", PROBE, DROPINS / f"libamdhip64.so.{abi}", "link", LD_LIBRARY_PATH=self.lib)
            self.assertEqual(seen.mapped("libhiprtc"), [hiprtc])

    def test_rocr_is_found_in_the_loaders_order(self) -> None:
        other = copy_rocr(self.folder / "other")
        for style in (OLD_STYLE, NEW_STYLE):
            hip = self.install(style=style)
            self.rocr = self.rocr if style == OLD_STYLE else other
            self.assert_taken_over(PROBE, hip, LD_LIBRARY_PATH=other.parent)

    def test_a_neighbour_of_the_file_that_dladdr_names(self) -> None:
        neighbour = library(self.lib / "libneighbour.so", "")
        self.assertEqual(run(PROBE, self.install(), "neighbour").mapped("libneighbour"), [neighbour])

    def test_triton_finds_the_name_that_it_demands(self) -> None:
        triton = library(self.folder / "libtriton.so", "")
        self.lib = self.folder / "_rocm_sdk_core/lib"
        hip = self.install("libamdhip64.so.7", "7.2")
        seen = run(PROBE, hip, PROBE_FIRST=triton)
        self.assertEqual((seen.lines["runtime"], seen.mapped("libamdhip64")), ([str(hip)], [DROPINS / hip.name]))
        self.assertEqual(run(PROBE, hip).lines["runtime"], [str(DROPINS / hip.name)])

    def test_a_failed_dlopen_leaves_the_loader_sound(self) -> None:
        hip = self.install()
        broken = library(
            self.folder / "broken.so", "extern int absent; int *p = &absent;", hip, f"-Wl,-rpath,{self.lib}"
        )
        script = (
            "import ctypes, sys\n"
            "try: ctypes.CDLL(sys.argv[1])\n"
            "except OSError: print('refused once')\n"
            "print('count', ctypes.CDLL(sys.argv[2]).hipGetDeviceCount(ctypes.byref(ctypes.c_int())))"
        )
        self.assertEqual(run(sys.executable, "-c", script, broken, hip).lines, {"refused": ["once"], "count": ["0"]})

    def test_much_static_tls(self) -> None:
        source = '__thread char big[200000] __attribute__((tls_model("initial-exec"))); char *get(void) { return big; }'
        big = library(self.folder / "libbig.so", source)
        probe = linked_probe(self.folder / "probe", self.install(), "-Wl,--no-as-needed", big)
        self.assert_taken_over(probe, "linked", LD_LIBRARY_PATH=f"{self.folder}:{self.lib}")
        seen = run("env", f"LD_PRELOAD={big}", "printf", "word [%s]\n", "", "a b")
        self.assertEqual(seen.lines["word"], ["[]", "[a b]"])

    @unittest.skipUnless(shutil.which("valgrind"), "Valgrind is not installed")
    def test_valgrind_finds_no_fault_in_the_takeover(self) -> None:
        # The loader compares a run path with "$ORIGIN" a word at a time, which reads past its end, auditor or not.
        known = self.folder / "known"
        known.write_text("{\nrun path\nMemcheck:Addr8\nfun:strncmp\nfun:is_dst\n}\n")
        seen = run("valgrind", "--quiet", f"--suppressions={known}", PROBE, self.install())
        self.assertEqual(seen.lines["runtime"], [str(DROPINS / "libamdhip64.so.6")])
        self.assertFalse(seen.messages, seen.messages)

    def test_address_sanitizer_with_options_of_its_own(self) -> None:
        program = compile_c(self.folder / "sanitized", "int main(void) { return 7; }", "-fsanitize=address")
        self.assertEqual(run("env", "ASAN_OPTIONS=detect_leaks=0", program).status, 7)


class Children(InstallTest):
    def test_each_way_to_start_a_child_with_a_new_environment(self) -> None:
        hip = self.install()
        functions = (
            "execve execvpe fexecve execveat execle execv execvp execl execlp posix_spawn posix_spawnp system popen"
        )
        for function in functions.split():
            with self.subTest(function):
                seen = run(BUILD / "tests/tools/takeover/launcher", function, PROBE, hip)
                self.assertEqual((seen.status, seen.lines["runtime"]), (0, [str(DROPINS / hip.name)]))

    def test_the_settings_pass_and_the_rest_does_not(self) -> None:
        self.assert_taken_over("env", "-i", PROBE, self.install())
        seen = run("--gpus=2", "env", "-i", "OWN=1", shutil.which("env") or "", VGPU_SEED="7", SECRET="1")
        self.assertLessEqual({"OWN=1", "VGPU_GPUS=2", "VGPU_SEED=7"}, seen.lines.keys())
        self.assertNotIn("SECRET=1", seen.lines)
        self.assertNotIn("VGPU_GPUS=2", run("--gpus=2", "env", "-u", "VGPU_GPUS", "env").lines)

    def test_a_launcher_with_its_own_preload(self) -> None:
        own = library(self.folder / "libown.so", "")
        seen = run("env", f"LD_PRELOAD={own}", PROBE, self.install(), "gpu")
        self.assert_on_libhip(seen, "libamdhip64.so.6", self.rocr)
        self.assertEqual(seen.mapped("libown"), [own])

    def test_an_inner_hip_run_decides(self) -> None:
        hip = self.install()
        self.assertEqual(run(HIP_RUN, "--runtime=system", "env", "-i", PROBE, hip).lines["version"], ["1"])
        self.assert_on_libhip(run("--runtime=system", HIP_RUN, "env", "-i", PROBE, hip, "gpu"), hip.name, self.rocr)


class OutOfReach(InstallTest):
    def assert_told(self, *words: str | Path, message: str, **variables: str) -> None:
        """The command runs with a message, and it is no success under --check or --trace."""
        for flags, status in (((), 0), (("--check",), 125), (("--trace=/dev/null",), 125)):
            with self.subTest(flags):
                seen = run(*flags, *words, **variables)
                self.assertIn(message, seen.messages)
                self.assertEqual(seen.status, status)

    def test_an_abi_that_libhip_lacks(self) -> None:
        hip = self.install("libamdhip64.so.8", "8.0")
        self.assert_told(PROBE, hip, message=f"probe stays on {hip}: libhip has the ABIs of HIP 5, 6 and 7")

    def test_dlmopen(self) -> None:
        hip = runtime(self.lib / "libamdhip64.so.6", "6.2")
        self.assert_told(PROBE, hip, message="a path given to dlmopen()", PROBE_NEW_NAMESPACE="1")

    def test_a_program_that_changes_its_user(self) -> None:
        if os.getuid() != 0 or os.statvfs(self.folder).f_flag & os.ST_NOSUID:
            self.skipTest("it takes the superuser, and a folder that allows set-user-ID programs")
        if "NoNewPrivs:\t1" in Path("/proc/self/status").read_text():
            self.skipTest("the kernel ignores set-user-ID here")
        program = compile_c(self.folder / "other", "int main(void) { return 0; }")
        os.chown(program, 65534, 0)
        program.chmod(0o4755)
        self.assert_told(program, message=f"cannot take over {program} or its children: it is set-user-ID")
        self.assert_told("sh", "-c", f"{PROBE} {self.install()} gpu && {program}", message="it is set-user-ID")

    def test_tls_that_the_loader_cannot_align_under_an_auditor(self) -> None:
        source = (
            '_Alignas(256) __thread char a __attribute__((tls_model("initial-exec"))); char *get(void) { return &a; }'
        )
        aligned = library(self.folder / "libaligned.so", source)
        words = ("env", f"LD_PRELOAD={aligned}", PROBE, "libamdhip64.so.6")
        self.assert_told(*words, message="probe gets libhip only if LD_LIBRARY_PATH leads to it")
        self.assertEqual(run(*words).lines["runtime"], [str(DROPINS / "libamdhip64.so.6")])

    def test_a_timeline_that_a_process_cannot_open(self) -> None:
        seen = run("--trace=/dev/null", "env", f"LIBHIP_TIMELINE={self.folder}/hidden", PROBE, "libamdhip64.so.6")
        self.assertEqual(seen.status, 125)
        self.assertIn("probe cannot be traced", seen.messages)

    def test_a_static_program(self) -> None:
        source = (
            "#include <unistd.h>\nint main(int count, char **words) { return count > 1 && execv(words[1], words + 1); }"
        )
        program = compile_c(self.folder / "static", source, "-static")
        seen = run(program, PROBE, self.install())
        self.assertIn("it is statically linked", seen.messages)
        self.assertEqual(seen.lines["runtime"], [str(DROPINS / "libamdhip64.so.6")])
        for flag in ("--check", "--trace=/dev/null"):
            self.assertEqual(run(flag, program).status, 125)
            self.assertEqual(run(flag, program, PROBE, "libamdhip64.so.6", "gpu").status, 0)

    def test_a_check_that_saw_nothing_fails(self) -> None:
        seen = run("--check", "true", TMPDIR=self.folder)
        self.assertEqual(seen.status, 125)
        self.assertIn("nothing was checked", seen.messages)
        self.assertEqual(run("--check", PROBE, "libamdhip64.so.6", "gpu", TMPDIR=self.folder).status, 0)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_the_checker_sees_functions_that_are_looked_up(self) -> None:
        seen = run("--check", "env", "-i", "LD_PRELOAD=", PROBE, self.install(), "leak")
        self.assertIn("hip-check: 2 leaks, 333 bytes in all", seen.messages)


if __name__ == "__main__":
    unittest.main()
