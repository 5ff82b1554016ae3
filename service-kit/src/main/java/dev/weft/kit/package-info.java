/** What every service needs, once. */
@NullMarked
package dev.weft.kit;

import org.jspecify.annotations.NullMarked;
