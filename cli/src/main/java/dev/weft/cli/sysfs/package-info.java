/** A live copy of one host's {@code /sys/class/infiniband}. */
@NullMarked
package dev.weft.cli.sysfs;

import org.jspecify.annotations.NullMarked;
