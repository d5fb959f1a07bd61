;; Finds literals whatever their case. src/formats/binary/literal-matcher.ts writes the tables.
;;
;; A shift-or filter over pairs of bytes, as in Hyperscan's FDR, rules out nearly every place. The literals are dealt
;; into eight buckets. A pair, which is the low five bits of two neighbouring bytes, has a mask of eight bytes: a bit of
;; byte k is set if no literal of that bucket has the pair k bytes before its end. Zeros lie on both sides of a mask, so
;; an unaligned load shifts it.
;;
;; A few literals are found faster without such loads, as in Hyperscan's Teddy: a shuffle gives the buckets that have the
;; low four bits of a byte k bytes before their end, for sixteen places at once.
;;
;;   0x0000  for each pair: eight zeros, its mask
;;   0x4010  for each pair: the address of the first record of a literal that ends in it, or 0
;;   0x5010  for each k up to 4: the buckets for each value of the four bits
;;   0x5060  just past the last hit, since JavaScript reads memory faster than a global
;;   record  the address of the next, the literal's index, its length, its bytes in lower case
;;   hit     the literal's index, the offset just past it
(module
  (memory (export "memory") 1)
  (global $hitsEnd (mut i32) (i32.const 0))

  ;; Adds a hit for each literal whose last byte is at $last.
  (func $confirm (param $window i32) (param $last i32)
    (local $record i32) (local $same i32) (local $at i32) (local $byte i32)
    (local.set $record
      (i32.load offset=0x4010
        (i32.or
          (i32.shl (i32.and (i32.load8_u (i32.sub (local.get $last) (i32.const 1))) (i32.const 31)) (i32.const 7))
          (i32.shl (i32.and (i32.load8_u (local.get $last)) (i32.const 31)) (i32.const 2)))))
    (loop $records
      (if (i32.eqz (local.get $record)) (then (return)))
      (block $differs
        (local.set $at (i32.sub (local.get $last) (i32.load offset=8 (local.get $record))))
        (br_if $differs (i32.lt_s (i32.add (local.get $at) (i32.const 1)) (local.get $window)))
        (local.set $same (i32.const 0))
        (loop $bytes
          (local.set $byte (i32.load8_u offset=1 (i32.add (local.get $at) (local.get $same))))
          (br_if $differs
            (i32.ne
              (i32.load8_u offset=12 (i32.add (local.get $record) (local.get $same)))
              (i32.or
                (local.get $byte)
                (i32.shl (i32.lt_u (i32.sub (local.get $byte) (i32.const 0x41)) (i32.const 26)) (i32.const 5)))))
          (local.set $same (i32.add (local.get $same) (i32.const 1)))
          (br_if $bytes (i32.lt_u (local.get $same) (i32.load offset=8 (local.get $record)))))
        (i32.store (global.get $hitsEnd) (i32.load offset=4 (local.get $record)))
        (i32.store offset=4 (global.get $hitsEnd) (i32.sub (i32.add (local.get $last) (i32.const 1)) (local.get $window)))
        (global.set $hitsEnd (i32.add (global.get $hitsEnd) (i32.const 8))))
      (local.set $record (i32.load (local.get $record)))
      (br $records)))

  ;; Lists at $hits the literals whose last byte lies between the offsets $from and $to of $window. It pauses once the
  ;; list has passed $enough, and returns the offset that it has reached.
  (func (export "scan")
    (param $window i32) (param $from i32) (param $to i32) (param $hits i32) (param $enough i32) (result i32)
    (local $at i32) (local $end i32) (local $last i32) (local $pairs v128) (local $state v128) (local $open i64)
    (global.set $hitsEnd (local.get $hits))
    (local.set $at (i32.add (local.get $window) (local.get $from)))
    (local.set $end (i32.add (local.get $window) (local.get $to)))
    (block $done
      (loop $blocks
        (br_if $done (i32.ge_u (local.get $at) (local.get $end)))
        (local.set $pairs
          (v128.or
            (i16x8.shl
              (v128.and (v128.load8x8_u (i32.sub (local.get $at) (i32.const 1))) (v128.const i16x8 31 31 31 31 31 31 31 31))
              (i32.const 9))
            (i16x8.shl
              (v128.and (v128.load8x8_u (local.get $at)) (v128.const i16x8 31 31 31 31 31 31 31 31))
              (i32.const 4))))
        (local.set $state
          (v128.or
            (i8x16.shuffle 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 (local.get $state) (v128.const i64x2 0 0))
            (v128.or
              (v128.or
                (v128.or
                  (v128.load offset=8 (i16x8.extract_lane_u 0 (local.get $pairs)))
                  (v128.load offset=7 (i16x8.extract_lane_u 1 (local.get $pairs))))
                (v128.or
                  (v128.load offset=6 (i16x8.extract_lane_u 2 (local.get $pairs)))
                  (v128.load offset=5 (i16x8.extract_lane_u 3 (local.get $pairs)))))
              (v128.or
                (v128.or
                  (v128.load offset=4 (i16x8.extract_lane_u 4 (local.get $pairs)))
                  (v128.load offset=3 (i16x8.extract_lane_u 5 (local.get $pairs))))
                (v128.or
                  (v128.load offset=2 (i16x8.extract_lane_u 6 (local.get $pairs)))
                  (v128.load offset=1 (i16x8.extract_lane_u 7 (local.get $pairs))))))))
        (local.set $open (i64.xor (i64x2.extract_lane 0 (local.get $state)) (i64.const -1)))
        (local.set $at (i32.add (local.get $at) (i32.const 8)))
        (br_if $blocks (i64.eqz (local.get $open)))
        (local.set $last (i32.sub (local.get $at) (i32.const 8)))
        (loop $places
          (local.set $last (i32.add (local.get $last) (i32.shr_u (i32.wrap_i64 (i64.ctz (local.get $open))) (i32.const 3))))
          (br_if $done (i32.ge_u (local.get $last) (local.get $end)))
          (call $confirm (local.get $window) (local.get $last))
          (local.set $open
            (i64.and
              (i64.shr_u (local.get $open) (i64.and (i64.ctz (local.get $open)) (i64.const 56)))
              (i64.const -256)))
          (br_if $places (i64.ne (local.get $open) (i64.const 0))))
        (br_if $blocks (i32.lt_u (global.get $hitsEnd) (local.get $enough)))))
    (i32.store (i32.const 0x5060) (global.get $hitsEnd))
    (i32.sub (local.get $at) (local.get $window)))

  ;; The same, for a few literals.
  (func (export "scanFew")
    (param $window i32) (param $from i32) (param $to i32) (param $hits i32) (param $enough i32) (result i32)
    (local $at i32) (local $end i32) (local $last i32) (local $open i32) (local $buckets v128) (local $low v128)
    (global.set $hitsEnd (local.get $hits))
    (local.set $low (i8x16.splat (i32.const 15)))
    ;; Both lag by four bytes, so that the loads need only offsets.
    (local.set $at (i32.sub (i32.add (local.get $window) (local.get $from)) (i32.const 4)))
    (local.set $end (i32.sub (i32.add (local.get $window) (local.get $to)) (i32.const 4)))
    (block $done
      (loop $batch
        (loop $blocks
          (br_if $done (i32.ge_u (local.get $at) (local.get $end)))
          (local.set $buckets
            (v128.and
              (v128.and
                (v128.and
                  (i8x16.swizzle (v128.load (i32.const 0x5010)) (v128.and (v128.load offset=4 (local.get $at)) (local.get $low)))
                  (i8x16.swizzle (v128.load (i32.const 0x5020)) (v128.and (v128.load offset=3 (local.get $at)) (local.get $low))))
                (v128.and
                  (i8x16.swizzle (v128.load (i32.const 0x5030)) (v128.and (v128.load offset=2 (local.get $at)) (local.get $low)))
                  (i8x16.swizzle (v128.load (i32.const 0x5040)) (v128.and (v128.load offset=1 (local.get $at)) (local.get $low)))))
              (i8x16.swizzle (v128.load (i32.const 0x5050)) (v128.and (v128.load (local.get $at)) (local.get $low)))))
          (local.set $at (i32.add (local.get $at) (i32.const 16)))
          (br_if $blocks (i32.eqz (v128.any_true (local.get $buckets)))))
        (local.set $open (i8x16.bitmask (i8x16.ne (local.get $buckets) (v128.const i64x2 0 0))))
        (loop $places
          (local.set $last (i32.add (i32.sub (local.get $at) (i32.const 16)) (i32.ctz (local.get $open))))
          (br_if $done (i32.ge_u (local.get $last) (local.get $end)))
          (call $confirm (local.get $window) (i32.add (local.get $last) (i32.const 4)))
          (br_if $places (local.tee $open (i32.and (local.get $open) (i32.sub (local.get $open) (i32.const 1))))))
        (br_if $batch (i32.lt_u (global.get $hitsEnd) (local.get $enough)))))
    (i32.store (i32.const 0x5060) (global.get $hitsEnd))
    (i32.sub (i32.add (local.get $at) (i32.const 4)) (local.get $window))))
