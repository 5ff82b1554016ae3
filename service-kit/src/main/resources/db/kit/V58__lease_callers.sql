-- False while no caller reaches the holder. A standby that callers do reach may then take over.
alter table lease add column called boolean not null default true;
