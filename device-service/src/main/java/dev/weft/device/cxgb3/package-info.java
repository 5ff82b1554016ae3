/** The Chelsio T3 chip. Its host driver is in cm-service. */
@NullMarked
package dev.weft.device.cxgb3;

import org.jspecify.annotations.NullMarked;
