/** Workers, their sessions and the models that they announce. */
@NullMarked
package dev.weft.fabric.workers;

import org.jspecify.annotations.NullMarked;
