/** Each service's durable, ordered log of events. */
@NullMarked
package dev.weft.kit.event;

import org.jspecify.annotations.NullMarked;
