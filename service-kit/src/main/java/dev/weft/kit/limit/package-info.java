/** How the heap is shared out, so that what would not fit is refused. */
@NullMarked
package dev.weft.kit.limit;

import org.jspecify.annotations.NullMarked;
