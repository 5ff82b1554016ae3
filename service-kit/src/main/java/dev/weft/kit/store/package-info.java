/** A service's PostgreSQL schema, and the journal that writes to it. */
@NullMarked
package dev.weft.kit.store;

import org.jspecify.annotations.NullMarked;
