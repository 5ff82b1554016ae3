-- Both are in Protobuf's text format. Limits holds only those that were lowered.
alter table adapters
  add column limits  text not null default '',
  add column options text not null default '';

alter table models add column options text not null default '';
