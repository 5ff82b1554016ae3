-- What a listener asks for in MPA, and what a connection's start-up came to, as `field: value` pairs.
alter table listeners add column mpa text not null default '';
alter table connections add column mpa text not null default '';
