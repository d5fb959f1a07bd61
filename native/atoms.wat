;; Tries the offsets of a window, four at a time, against a Bloom filter of the atoms of YARA patterns. The hashes are
;; those of plugins/signatures/matching/atoms.ts, and literal-index.ts beside it lays out the memory.
;;
;; A hash shifted right by $shift selects a word of $filter, in which four bits must be set. Both searches list at $hits
;; a hash and an offset for each place that passes, and return the end of the list. The window starts at address 64.
(module
  (memory (export "memory") 1)
  ;; The case bits, 0x07070707, the factors for bits, for 4 bytes, for 8 and for 3, then the powers of two. V8 keeps what
  ;; it has loaded in a register, and would build a constant anew at each use.
  (data (i32.const 0) "\20\20\20\20" "\07\07\07\07" "\35\ae\b2\c2" "\b1\79\37\9e" "\6b\ca\eb\85" "\00\6d\3c\1b")
  (data (i32.const 24) "\01\02\04\08\10\20\40\80")

  ;; Lists the hashes of the lanes that $passed. The first lane is at $at, and each is $step further.
  (func $list (param $hits i32) (param $hashes v128) (param $passed v128) (param $at i32) (param $step i32) (result i32)
    (local $lanes i32) (local $lane i32)
    (v128.store (i32.const 32) (local.get $hashes))
    (local.set $lanes (i32x4.bitmask (local.get $passed)))
    (loop $each
      (if (local.get $lanes)
        (then
          (local.set $lane (i32.ctz (local.get $lanes)))
          (i32.store (local.get $hits) (i32.load offset=32 (i32.shl (local.get $lane) (i32.const 2))))
          (i32.store offset=4 (local.get $hits) (i32.add (local.get $at) (i32.mul (local.get $lane) (local.get $step))))
          (local.set $hits (i32.add (local.get $hits) (i32.const 8)))
          (local.set $lanes (i32.and (local.get $lanes) (i32.sub (local.get $lanes) (i32.const 1))))
          (br $each))))
    (local.get $hits))

  ;; Atoms of four and of eight bytes, at every fourth offset.
  (func (export "long") (param $filter i32) (param $shift i32) (param $length i32) (param $hits i32) (result i32)
    (local $at i32) (local $filters v128) (local $places v128)
    (local $caseBits v128) (local $sevens v128) (local $forBits v128) (local $powers v128)
    (local $forNarrow v128) (local $narrow v128) (local $narrowPassed v128)
    (local $forWide v128) (local $wide v128) (local $widePassed v128)
    (local.set $filters (i32x4.splat (local.get $filter)))
    (local.set $caseBits (v128.load32_splat (i32.const 0)))
    (local.set $sevens (v128.load32_splat (i32.const 4)))
    (local.set $forBits (v128.load32_splat (i32.const 8)))
    (local.set $powers (v128.load64_zero (i32.const 24)))
    (local.set $forNarrow (v128.load32_splat (i32.const 12)))
    (local.set $forWide (v128.load32_splat (i32.const 16)))
    (loop $offsets
      (local.set $narrow
        (i32x4.mul (v128.or (v128.load offset=64 (local.get $at)) (local.get $caseBits)) (local.get $forNarrow)))
      (local.set $wide
        (i32x4.mul (local.get $forWide)
          (v128.xor
            (v128.xor (i32x4.shr_u (local.get $narrow) (i32.const 15)) (local.get $narrow))
            (v128.or (v128.load offset=68 (local.get $at)) (local.get $caseBits)))))
      (local.set $places
        (i32x4.add (local.get $filters) (i32x4.shl (i32x4.shr_u (local.get $narrow) (local.get $shift)) (i32.const 2))))
      (local.set $narrowPassed
        (i32x4.eq (v128.const i32x4 0 0 0 0)
          (v128.andnot
            (i8x16.swizzle (local.get $powers)
              (v128.and (local.get $sevens) (i32x4.shr_u (i32x4.mul (local.get $narrow) (local.get $forBits)) (i32.const 5))))
            (v128.load32_lane 3 (i32x4.extract_lane 3 (local.get $places))
              (v128.load32_lane 2 (i32x4.extract_lane 2 (local.get $places))
                (v128.load32_lane 1 (i32x4.extract_lane 1 (local.get $places))
                  (v128.load32_zero (i32x4.extract_lane 0 (local.get $places)))))))))
      (local.set $places
        (i32x4.add (local.get $filters) (i32x4.shl (i32x4.shr_u (local.get $wide) (local.get $shift)) (i32.const 2))))
      (local.set $widePassed
        (i32x4.eq (v128.const i32x4 0 0 0 0)
          (v128.andnot
            (i8x16.swizzle (local.get $powers)
              (v128.and (local.get $sevens) (i32x4.shr_u (i32x4.mul (local.get $wide) (local.get $forBits)) (i32.const 5))))
            (v128.load32_lane 3 (i32x4.extract_lane 3 (local.get $places))
              (v128.load32_lane 2 (i32x4.extract_lane 2 (local.get $places))
                (v128.load32_lane 1 (i32x4.extract_lane 1 (local.get $places))
                  (v128.load32_zero (i32x4.extract_lane 0 (local.get $places)))))))))
      (if (v128.any_true (v128.or (local.get $narrowPassed) (local.get $widePassed)))
        (then
          (local.set $hits
            (call $list
              (call $list (local.get $hits) (local.get $narrow) (local.get $narrowPassed) (local.get $at) (i32.const 4))
              (local.get $wide) (local.get $widePassed) (local.get $at) (i32.const 4)))))
      (br_if $offsets (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 16))) (local.get $length))))
    (local.get $hits))

  ;; Atoms of three bytes, at every offset. The fourth byte selects the bits.
  (func (export "short") (param $filter i32) (param $shift i32) (param $length i32) (param $hits i32) (result i32)
    (local $at i32) (local $filters v128) (local $places v128)
    (local $caseBits v128) (local $sevens v128) (local $forBits v128) (local $powers v128)
    (local $forShort v128) (local $words v128) (local $hashes v128) (local $passed v128)
    (local.set $filters (i32x4.splat (local.get $filter)))
    (local.set $caseBits (v128.load32_splat (i32.const 0)))
    (local.set $sevens (v128.load32_splat (i32.const 4)))
    (local.set $forBits (v128.load32_splat (i32.const 8)))
    (local.set $powers (v128.load64_zero (i32.const 24)))
    (local.set $forShort (v128.load32_splat (i32.const 20)))
    (loop $offsets
      (local.set $words
        (v128.or (local.get $caseBits)
          (i8x16.swizzle (v128.load64_zero offset=64 (local.get $at)) (v128.const i8x16 0 1 2 3 1 2 3 4 2 3 4 5 3 4 5 6))))
      (local.set $hashes (i32x4.mul (local.get $words) (local.get $forShort)))
      (local.set $words (i32x4.shr_u (local.get $words) (i32.const 24)))
      (local.set $places
        (i32x4.add (local.get $filters) (i32x4.shl (i32x4.shr_u (local.get $hashes) (local.get $shift)) (i32.const 2))))
      (local.set $passed
        (i32x4.eq (v128.const i32x4 0 0 0 0)
          (v128.andnot
            (i8x16.swizzle (local.get $powers)
              (v128.and (local.get $sevens) (i32x4.shr_u (i32x4.mul (local.get $words) (local.get $forBits)) (i32.const 5))))
            (v128.load32_lane 3 (i32x4.extract_lane 3 (local.get $places))
              (v128.load32_lane 2 (i32x4.extract_lane 2 (local.get $places))
                (v128.load32_lane 1 (i32x4.extract_lane 1 (local.get $places))
                  (v128.load32_zero (i32x4.extract_lane 0 (local.get $places)))))))))
      (if (v128.any_true (local.get $passed))
        (then
          (local.set $hits
            (call $list (local.get $hits) (local.get $hashes) (local.get $passed) (local.get $at) (i32.const 1)))))
      (br_if $offsets (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 4))) (local.get $length))))
    (local.get $hits)))
