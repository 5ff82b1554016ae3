alter table faults add column adapter_uid bigint; -- null unless it is a fault of an adapter
alter table models add column faults text not null default ''; -- the kinds, separated by spaces
