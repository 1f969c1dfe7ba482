#pragma once

/* What a backend call gives. Unless a header says otherwise, a call that fails has logged why. */
enum hb_status {
    HB_OK,
    HB_NO_MEMORY,
    HB_NO_DEVICE,
    HB_NO_RESOURCES, /* queues, signals */
    HB_INVALID,      /* ROCr refused an argument */
    HB_UNSUPPORTED,
    HB_BAD_IMAGE,
    HB_NO_CODE, /* the image has nothing for this GPU */
    HB_NOT_FOUND,
    HB_TIMEOUT,
    HB_FAILED,
    /* From here on: why a GPU is lost. */
    HB_FAULT_MEMORY,
    HB_FAULT_TRAP,
    HB_FAULT_ASSERT,
    HB_FAULT_INSTRUCTION,
    HB_FAULT_RESOURCES,
    HB_FAULT_ECC,
    HB_FAULT_OTHER,
};
