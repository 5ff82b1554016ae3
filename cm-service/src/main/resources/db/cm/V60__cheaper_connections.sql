-- Null in an older row, whose `ib` has it.
alter table connections add column local_qpn int;

-- When an InfiniBand end's time-wait runs out. Its row is not written again for that, so once this
-- time has passed, an `ib` that says TIMEWAIT is IDLE, and TIMEWAIT_EXIT is its last CM event.
alter table connections add column time_wait_end timestamptz;

-- A row with its trace is a little over the 2 kB at which PostgreSQL would compress it.
alter table connections set (toast_tuple_target = 8160);
