/** What an adapter's faults do to the iWARP streams that it sends. */
@NullMarked
package dev.weft.device.faults;

import org.jspecify.annotations.NullMarked;
