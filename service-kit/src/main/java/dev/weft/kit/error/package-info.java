/** Errors as users see them. */
@NullMarked
package dev.weft.kit.error;

import org.jspecify.annotations.NullMarked;
