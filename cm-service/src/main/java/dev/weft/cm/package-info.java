/** The connection manager as a service: its one thread, its streams to the workers, and its API. */
@NullMarked
package dev.weft.cm;

import org.jspecify.annotations.NullMarked;
