/** Resource names and paged lists. */
@NullMarked
package dev.weft.kit.resource;

import org.jspecify.annotations.NullMarked;
