;; Counts what plugins/obfuscation-model/features.ts turns into features. That file writes the tables, and names the
;; classes of characters and the counts that are numbers here.
;;
;;   0x0000  the class of each ASCII character
;;   0x0080  for each pair of letters, 1 if it is usual
;;   0x0480  for each pair of classes, its count's index
;;   0x0c00  the counts
;;   0x1000  a hash table of the words that are in a group; 0x400 bytes after a slot, the index of the group's count
;;   0x2000  a window in UTF-16, and the character after it
;;   0x8000  a hash table of the words seen
(module
  (memory (export "memory") 1)

  (func $add (param $count i32) (param $amount i32)
    (local.set $count (i32.shl (local.get $count) (i32.const 2)))
    (i32.store offset=0xc00 (local.get $count) (i32.add (i32.load offset=0xc00 (local.get $count)) (local.get $amount))))

  ;; A word's hash, plus one, since 0 marks a free slot.
  (func $keyOf (param $at i32) (param $end i32) (result i32)
    (local $hash i32)
    (loop $characters
      (local.set $hash
        (i32.add (i32.mul (local.get $hash) (i32.const 31)) (i32.or (i32.load16_u (local.get $at)) (i32.const 0x20))))
      (br_if $characters (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 2))) (local.get $end))))
    (i32.add (i32.and (local.get $hash) (i32.const 0x3fffffff)) (i32.const 1)))

  ;; The slot that holds the key, or a free one.
  (func $slotOf (param $table i32) (param $mask i32) (param $key i32) (result i32)
    (local $offset i32) (local $held i32)
    (local.set $offset (i32.shr_u (i32.mul (local.get $key) (i32.const 0x9e3779b1)) (i32.const 17)))
    (loop $probe
      (local.set $offset (i32.and (i32.add (local.get $offset) (i32.const 4)) (local.get $mask)))
      (local.set $held (i32.load (i32.add (local.get $table) (local.get $offset))))
      (br_if $probe (i32.and (i32.ne (local.get $held) (i32.const 0)) (i32.ne (local.get $held) (local.get $key)))))
    (i32.add (local.get $table) (local.get $offset)))

  ;; Puts the word that fills the window in a group.
  (func (export "addToGroup") (param $length i32) (param $count i32)
    (local $key i32) (local $slot i32)
    (local.set $key (call $keyOf (i32.const 0x2000) (i32.add (i32.const 0x2000) (i32.shl (local.get $length) (i32.const 1)))))
    (local.set $slot (call $slotOf (i32.const 0x1000) (i32.const 0x3fc) (local.get $key)))
    (i32.store (local.get $slot) (local.get $key))
    (i32.store offset=0x400 (local.get $slot) (local.get $count)))

  (func $countName (param $start i32) (param $end i32) (param $isNew i32)
    (local $at i32) (local $code i32) (local $class i32) (local $isLetter i32) (local $isCaseChange i32) (local $isPair i32)
    (local $codeBefore i32) (local $classBefore i32)
    (local $letters i32) (local $caseChanges i32) (local $digitChanges i32) (local $pairs i32) (local $unusual i32)
    (local.set $at (local.get $start))
    (loop $characters
      (local.set $code (i32.load16_u (local.get $at)))
      (local.set $class (i32.load8_u (local.get $code)))
      (local.set $isLetter (i32.eq (i32.or (local.get $class) (i32.const 1)) (i32.const 33)))
      (local.set $letters (i32.or (local.get $letters) (i32.shl (local.get $isLetter) (local.get $code))))
      ;; A capital after a small letter starts another word, so the two make no pair.
      (local.set $isCaseChange
        (i32.and (i32.eq (local.get $classBefore) (i32.const 32)) (i32.eq (local.get $class) (i32.const 33))))
      (local.set $isPair
        (i32.xor
          (i32.and (local.get $isLetter) (i32.eq (i32.or (local.get $classBefore) (i32.const 1)) (i32.const 33)))
          (local.get $isCaseChange)))
      (local.set $caseChanges (i32.add (local.get $caseChanges) (local.get $isCaseChange)))
      (local.set $pairs (i32.add (local.get $pairs) (local.get $isPair)))
      (local.set $unusual
        (i32.add
          (local.get $unusual)
          (i32.gt_u
            (local.get $isPair)
            (i32.load8_u offset=0x80
              (i32.or
                (i32.shl (i32.and (local.get $codeBefore) (i32.const 31)) (i32.const 5))
                (i32.and (local.get $code) (i32.const 31)))))))
      (local.set $digitChanges
        (i32.add
          (local.get $digitChanges)
          (i32.xor (i32.eq (local.get $class) (i32.const 34)) (i32.eq (local.get $classBefore) (i32.const 34)))))
      (local.set $codeBefore (local.get $code))
      (local.set $classBefore (local.get $class))
      (br_if $characters (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 2))) (local.get $end))))
    ;; It begins with _0x
    (call $add (i32.const 84) (i64.eq (i64.shl (i64.load (local.get $start)) (i64.const 16)) (i64.const 0x00780030005f0000)))
    ;; Letters and digits are mixed
    (call $add (i32.const 85) (i32.ge_u (local.get $digitChanges) (i32.const 2)))
    ;; It cannot be pronounced; a repetition has the next count
    (call $add
      (i32.sub (i32.const 87) (local.get $isNew))
      (i32.ge_u (i32.shl (local.get $unusual) (i32.const 1)) (local.get $pairs)))
    ;; Its case changes more than once, and at least at every fifth character
    (call $add
      (i32.const 88)
      (i32.and
        (i32.gt_u (local.get $caseChanges) (i32.const 1))
        (i32.ge_u (i32.mul (local.get $caseChanges) (i32.const 10)) (i32.sub (local.get $end) (local.get $start)))))
    ;; It has few different letters
    (call $add (i32.const 89) (i32.le_u (i32.popcnt (local.get $letters)) (i32.const 3)))
    (call $add (i32.const 91) (local.get $unusual))
    (call $add (i32.const 94) (local.get $pairs)))

  (func $countWord (param $start i32) (param $end i32)
    (local $length i32) (local $key i32) (local $slot i32) (local $isNew i32)
    (local.set $length (i32.shr_u (i32.sub (local.get $end) (local.get $start)) (i32.const 1)))
    (local.set $key (call $keyOf (local.get $start) (local.get $end)))
    (local.set $slot (call $slotOf (i32.const 0x8000) (i32.const 0x7ffc) (local.get $key)))
    (local.set $isNew (i32.eqz (i32.load (local.get $slot))))
    (i32.store (local.get $slot) (local.get $key))
    (call $add (i32.const 90) (local.get $isNew))
    (call $add (i32.const 92) (i32.const 1))
    (local.set $slot (call $slotOf (i32.const 0x1000) (i32.const 0x3fc) (local.get $key)))
    (call $add (i32.load offset=0x400 (local.get $slot)) (i32.ne (i32.load (local.get $slot)) (i32.const 0)))
    ;; Characters in words of up to 1, 2, 4, 8, 16, 40 and more characters
    (call $add
      (select
        (i32.sub (i32.const 98) (i32.clz (i32.sub (local.get $length) (i32.const 1))))
        (i32.add (i32.const 71) (i32.gt_u (local.get $length) (i32.const 40)))
        (i32.le_u (local.get $length) (i32.const 16)))
      (local.get $length))
    (if (i32.eq (i32.load8_u (i32.load16_u (local.get $start))) (i32.const 34))
      (then
        ;; A number; one with an x has the next count
        (call $add (i32.add (i32.const 82) (i32.eq (i32.load16_u offset=2 (local.get $start)) (i32.const 0x78))) (i32.const 1))
        (return)))
    (if (i32.and (i32.ge_u (local.get $length) (i32.const 5)) (i32.le_u (local.get $length) (i32.const 64)))
      (then (call $countName (local.get $start) (local.get $end) (local.get $isNew)))))

  (func (export "reset")
    (memory.fill (i32.const 0xc00) (i32.const 0) (i32.const 0x400))
    (memory.fill (i32.const 0x8000) (i32.const 0) (i32.const 0x8000)))

  ;; Counts the window as if a line feed stood before and after it. Returns the length of its longest line.
  (func (export "countWindow") (param $length i32) (result i32)
    (local $at i32) (local $end i32) (local $unit i32) (local $class i32) (local $classBefore i32) (local $count i32)
    (local $wordStart i32) (local $lineStart i32) (local $longest i32)
    (local.set $at (local.tee $lineStart (local.tee $wordStart (i32.const 0x2000))))
    (local.set $end (i32.add (local.get $at) (i32.shl (local.get $length) (i32.const 1))))
    (local.set $classBefore (i32.const 36))
    (loop $characters
      (local.set $unit (select (i32.load16_u (local.get $at)) (i32.const 0x0a) (i32.lt_u (local.get $at) (local.get $end))))
      (local.set $class (select (i32.load8_u (local.get $unit)) (i32.const 37) (i32.lt_u (local.get $unit) (i32.const 128))))
      ;; $add, written out, since V8 does not inline it.
      (local.set $count (i32.shl (local.get $class) (i32.const 2)))
      (i32.store offset=0xc00 (local.get $count) (i32.add (i32.load offset=0xc00 (local.get $count)) (i32.const 1)))
      (local.set $count
        (i32.shl
          (i32.load8_u offset=0x480 (i32.add (i32.mul (local.get $classBefore) (i32.const 38)) (local.get $class)))
          (i32.const 2)))
      (i32.store offset=0xc00 (local.get $count) (i32.add (i32.load offset=0xc00 (local.get $count)) (i32.const 1)))
      (local.set $classBefore (local.get $class))
      ;; Neither a letter, nor a digit, nor an underscore
      (if (i32.and (i32.gt_u (i32.sub (local.get $class) (i32.const 32)) (i32.const 2)) (i32.ne (local.get $unit) (i32.const 0x5f)))
        (then
          (if (i32.lt_u (local.get $wordStart) (local.get $at)) (then (call $countWord (local.get $wordStart) (local.get $at))))
          (local.set $wordStart (i32.add (local.get $at) (i32.const 2)))
          (if (i32.eq (local.get $unit) (i32.const 0x0a))
            (then
              (if (i32.gt_u (i32.sub (local.get $at) (local.get $lineStart)) (local.get $longest))
                (then (local.set $longest (i32.sub (local.get $at) (local.get $lineStart)))))
              (local.set $lineStart (local.get $at))))))
      (br_if $characters (i32.le_u (local.tee $at (i32.add (local.get $at) (i32.const 2))) (local.get $end))))
    (i32.shr_u (local.get $longest) (i32.const 1))))
