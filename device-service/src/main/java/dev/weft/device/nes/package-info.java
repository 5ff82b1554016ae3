/** The NetEffect NE020, and its driver's re-framing of packed and unaligned (PAU) FPDUs. */
@NullMarked
package dev.weft.device.nes;

import org.jspecify.annotations.NullMarked;
