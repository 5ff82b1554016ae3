/** The one order in which changes are applied, committed and published. */
@NullMarked
package dev.weft.fabric.ledger;

import org.jspecify.annotations.NullMarked;
