-- Which instance of the service is the active one. Workers share their schema, and leave it at 0.
create table lease (
  only_row    boolean primary key default true check (only_row),
  term        bigint not null, -- rises with each new holder
  holder      text   not null, -- its process id and address
  expire_time timestamptz not null
);
insert into lease values (true, 0, '', '-infinity');

-- The holder's session, and each of its transactions, share this advisory lock. So the lock is free
-- once the holder has gone, and whoever has it alone knows that no write of the term is under way.
create function term_lock(of_term bigint) returns bigint language sql stable
  return hashtextextended(current_schema() || of_term, 0);

-- Starts each of the holder's transactions. The term is read after the lock is taken.
create function check_term(mine bigint) returns void language plpgsql as $$
begin
  perform pg_advisory_xact_lock_shared(term_lock(mine));
  if not exists (select from lease where term = mine) then
    raise 'term % is over', mine;
  end if;
end $$;

-- Ends a term and returns the next, or null if the term goes on or someone else was first. With
-- by_force, an expired holder's sessions are ended, so that a paused one cannot hold this up.
create function take_lease(old bigint, by_force boolean, process bigint, length interval)
returns bigint language plpgsql as $$
declare
  taken bigint;
begin
  if by_force and exists (select from lease where term = old and expire_time < now()) then
    perform pg_terminate_backend(pid) from pg_locks
      where locktype = 'advisory' and objsubid = 1 and mode = 'ShareLock'
        and database = (select oid from pg_database where datname = current_database())
        and (classid::int8 << 32 | objid::int8) = term_lock(old);
    perform pg_advisory_xact_lock(term_lock(old));
  elsif not pg_try_advisory_xact_lock(term_lock(old)) then
    return null;
  end if;
  -- Callers remember the newest term, so it must also rise when the database is restored or new.
  update lease
    set term = greatest(old + 1, (extract(epoch from clock_timestamp()) * 1000)::bigint),
      holder = format('process %s at %s', process, host(inet_client_addr())),
      expire_time = clock_timestamp() + length
    where term = old returning term into taken;
  perform pg_advisory_lock_shared(term_lock(taken));
  return taken;
end $$;
