-- What a listener chooses for the InfiniBand CM, and the rest of a connection's `ib`, as `field: value` pairs.
alter table listeners add column ib text not null default '';
alter table listeners add column qp text not null default ''; -- the UD QP that it answers for
alter table connections add column ib text not null default '';
