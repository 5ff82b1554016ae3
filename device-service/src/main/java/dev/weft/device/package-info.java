/** A worker: the process that hosts emulated adapters. */
@NullMarked
package dev.weft.device;

import org.jspecify.annotations.NullMarked;
