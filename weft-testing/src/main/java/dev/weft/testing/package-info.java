/** Gives a test its own fabric: start at {@link dev.weft.testing.WithFabric}. */
@NullMarked
package dev.weft.testing;

import org.jspecify.annotations.NullMarked;
