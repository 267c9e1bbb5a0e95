/* The constants of a TEL62's payload. Compiles as C and as CUDA. */
#pragma once

enum { TEL62_FORMAT = 1, TEL62_FPGAS = 5, FPGA_CHANNELS = 128, TDC_FPGAS = 4, TEL62_TIME_BITS = 19 };
enum { TDC_LEADING = 4, TDC_TRAILING = 5, TDC_ERROR = 6 };
