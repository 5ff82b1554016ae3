/** The connection manager's core, which follows adapters and workers as they come and go. */
@NullMarked
package dev.weft.cm.manager;

import org.jspecify.annotations.NullMarked;
