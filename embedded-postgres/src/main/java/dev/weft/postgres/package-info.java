/** A durable PostgreSQL server that runs as a child process. */
@NullMarked
package dev.weft.postgres;

import org.jspecify.annotations.NullMarked;
