/** What Weft says about itself: metrics, readiness and the API's description. */
@NullMarked
package dev.weft.gateway.system;

import org.jspecify.annotations.NullMarked;
