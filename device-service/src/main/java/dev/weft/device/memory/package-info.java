/** Registered memory, its files and the checks that guard it. */
@NullMarked
package dev.weft.device.memory;

import org.jspecify.annotations.NullMarked;
