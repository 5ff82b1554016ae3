/** The threads that own adapters, and their timers. */
@NullMarked
package dev.weft.device.loop;

import org.jspecify.annotations.NullMarked;
