/** What surrounds every call: its id, its line in the log, and its end when a process stops. */
@NullMarked
package dev.weft.kit.call;

import org.jspecify.annotations.NullMarked;
