/** Each adapter's TID tables, and the demultiplexer that routes its messages by them. */
@NullMarked
package dev.weft.cm.tid;

import org.jspecify.annotations.NullMarked;
