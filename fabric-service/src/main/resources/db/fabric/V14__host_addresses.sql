-- Whether ip_address is an address of the worker's machine, at which the adapter uses real sockets.
alter table adapters add column on_host boolean not null default false;
