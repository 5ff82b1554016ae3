/** An adapter's PDs, CQs, QPs and regions, and their rows in PostgreSQL. */
@NullMarked
package dev.weft.device.verbs;

import org.jspecify.annotations.NullMarked;
