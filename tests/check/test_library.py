"""Usage: test_library.py CHECKER CLANG

The checker must replace each of the C library's wrappers of a system call that takes a pointer, or the call would fail
on a protected page. The system's headers say which those are.
"""

import re
import subprocess
import sys
import unittest

CHECKER, CLANG = sys.argv[1:]
HEADERS = """dirent fcntl grp mqueue poll sched signal stdio time unistd utime
sys/epoll sys/fanotify sys/inotify sys/ioctl
sys/mman sys/mount sys/msg sys/pidfd sys/prctl sys/ptrace sys/quota sys/random sys/resource sys/sem sys/select
sys/sendfile sys/shm sys/signalfd sys/socket sys/stat sys/swap sys/syscall sys/sysinfo sys/time sys/timerfd sys/times
sys/timex sys/uio sys/utsname sys/vfs sys/wait sys/xattr"""

# Linux does not use the memory that these name.
TAKE_ADDRESSES = "brk mmap mprotect mremap mseal msync munlock munmap pkey_mprotect remap_file_pages shmat shmdt"
# These run in the code that Linux maps into each process. A system call from there passes the C library by.
SERVED_IN_PROCESS = "clock_getres clock_gettime getcpu gettimeofday time"


def output(*command: str, source: str = "") -> str:
    return subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout


class Library(unittest.TestCase):
    def test_wrappers_that_take_pointers_are_replaced(self) -> None:
        source = "".join(f"#if __has_include(<{name}.h>)\n#include <{name}.h>\n#endif\n" for name in HEADERS.split())
        compiler = [CLANG, "-x", "c", "-D_GNU_SOURCE", "-"]
        calls = set(re.findall(r"#define SYS_(\w+)", output(*compiler, "-E", "-dM", source=source)))
        tree = output(*compiler, "-fsyntax-only", "-Xclang", "-ast-dump", source=source)
        wanted = {
            name
            for name, parameters in re.findall(r"FunctionDecl .* (\w+) '[^'(]*\((.*?)'", tree)
            if name in calls and re.search(r"\*|\.\.\.|SOCKADDR", parameters)
        }
        self.assertLessEqual({"read", "bind", "fcntl", "sched_getaffinity"}, wanted)

        replaced = set(output("nm", "--dynamic", "--defined-only", "--format=just-symbols", CHECKER).split())
        self.assertEqual(wanted - replaced - set(TAKE_ADDRESSES.split()) - set(SERVED_IN_PROCESS.split()), set())


unittest.main(argv=sys.argv[:1])
