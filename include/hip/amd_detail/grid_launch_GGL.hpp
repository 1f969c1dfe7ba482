#error "This header is a part of AMD's implementation of HIP, and libhip's headers have no counterpart"
