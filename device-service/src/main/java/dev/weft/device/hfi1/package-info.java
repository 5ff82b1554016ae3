/** Intel's Omni-Path adapter, which runs the InfiniBand transport under its own headers. */
@NullMarked
package dev.weft.device.hfi1;

import org.jspecify.annotations.NullMarked;
