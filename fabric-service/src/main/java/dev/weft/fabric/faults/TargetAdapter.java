package dev.weft.fabric.faults;

import dev.weft.api.v1.Model;

/** The adapter that a new fault is to be on. */
public record TargetAdapter(long uid, String name, int node, boolean onHost, Model model) {}
