/* A code object on one device, and the kernels in it that have been asked for. */
#pragma once

#include "ctx/core/device.h"
#include "ctx/launch/function.h"
#include "hsa_backend/executable.h"
#include "util/handle.h"
#include "util/pointer_table.h"

struct managed_variable;
struct module_reference;
struct symbol;

struct module {
    struct handle_slot slot; /* published only if the program loaded it itself */
    struct device *device;
    struct hb_executable *executable;
    struct lock lock;                    /* guards additions to `functions` */
    struct pointer_table functions;      /* by struct co_kernel */
    struct managed_variable *managed;    /* those that it owns */
    struct module_reference *references; /* guarded by `lock` */
};

extern struct handle_table module_table;

extern _Atomic uint64_t module_unloads; /* grows whenever functions go away */

/* `origin` names the image in messages. The image is not needed afterwards. */
hipError_t module_load(struct device *device, const void *image, size_t size, const char *origin, hipModule_t *out);
/* The same, with no handle, for a bundle that outlives the module. `symbols` were registered with it. */
hipError_t module_load_registered(struct device *device, const void *bundle, const struct symbol *symbols,
                                  const char *origin, struct module **out);
hipError_t module_load_file(struct device *device, const char *path, hipModule_t *out);

/* Runs the module's destructors and frees it. None of its kernels is in flight. */
void module_destroy(struct module *module);
/* For a published module. Its handles are stale at once, and it is destroyed after the work that its device has now. */
hipError_t module_unload(struct module *module);
/* Destroys the published modules of an idle device. */
void module_unload_device(struct device *device);

/* For a name that the module lacks, these two give hipErrorNotFound and log nothing. */
hipError_t module_function(struct module *module, const char *name, struct function **out);
hipError_t module_variable(const struct module *module, const char *name, void **address, size_t *size);

/* NULL, with a message, for a handle that is not alive. */
struct module *module_from_handle(hipModule_t handle);

/* A texture reference of the module's, which the module owns. */
hipError_t module_reference(struct module *module, const char *name, textureReference **out);
/* The variable on the device that stands for such a reference, and that device. NULL for any other reference. */
void *module_reference_twin(const textureReference *reference, struct device **device);
