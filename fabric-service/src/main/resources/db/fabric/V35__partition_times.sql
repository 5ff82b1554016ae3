alter table partitions add column create_time timestamptz; -- null for the default partition
