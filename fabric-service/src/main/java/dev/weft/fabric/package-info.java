/** The fabric service: topologies, routes, port counters, and the directory. */
@NullMarked
package dev.weft.fabric;

import org.jspecify.annotations.NullMarked;
