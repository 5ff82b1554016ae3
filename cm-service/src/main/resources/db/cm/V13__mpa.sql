-- What a listener asks for in MPA, and what a connection's start-up came to, as the API shows them.
alter table listeners add column mpa jsonb;
alter table connections add column mpa jsonb;
