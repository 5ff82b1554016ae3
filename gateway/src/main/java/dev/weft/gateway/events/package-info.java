/** Merges the services' event logs into one stream and one list. */
@NullMarked
package dev.weft.gateway.events;

import org.jspecify.annotations.NullMarked;
