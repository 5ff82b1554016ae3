-- A region is free from the invalidation of its key until a REG_MR.
alter table mrs add column free boolean not null default false;

alter table qps
  add column type text not null default 'RC',
  add column srq text not null default '', -- Empty if it has its own receive queue.
  add column max_inline_data integer not null default 0;

create table srqs (
  adapter_uid bigint,
  id text,
  pd text not null,
  max_wr integer not null,
  srq_limit integer not null,
  primary key (adapter_uid, id)
);
