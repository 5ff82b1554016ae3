/** Listeners and connection records as PostgreSQL holds them. */
@NullMarked
package dev.weft.cm.store;

import org.jspecify.annotations.NullMarked;
