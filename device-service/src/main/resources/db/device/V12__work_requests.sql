-- A region is free from the invalidation of its key until a REG_MR.
alter table mrs add column free boolean not null default false;

alter table qps
  add column type text not null default 'RC',
  add column max_inline_data integer not null default 0;
