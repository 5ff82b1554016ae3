/** The carrier between workers: one gRPC stream for each pair. */
@NullMarked
package dev.weft.device.peer;

import org.jspecify.annotations.NullMarked;
