/** Takes each call to the process that owns its resource. */
@NullMarked
package dev.weft.gateway.routing;

import org.jspecify.annotations.NullMarked;
