package dev.weft.device.verbs;

import dev.weft.device.memory.RegionFiles;
import dev.weft.kit.event.EventLog;
import dev.weft.kit.store.Journal;

/** What all the adapters of a worker share. */
public record Commons(Journal journal, EventLog events, RegionFiles files, WorkBudget budget) {}
