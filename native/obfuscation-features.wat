;; Counts what plugins/obfuscation-model/features.ts turns into features. That file writes the tables, and names the
;; classes of characters and the counts that are numbers here.
;;
;;   0x0000  the class of each ASCII character
;;   0x0080  for each pair of letters, the lowest bit of the tally of unusual ones if it is usual
;;   0x0480  for each ASCII character: the top bit if it is part of a word, and a letter's own bit
;;   0x0c00  the counts
;;   0x0e00  the features
;;   0x1000  a hash table of the words that are in a group; 0x5000 bytes after a slot, the index of the group's count
;;   0x2000  a window in UTF-16, and the character after it
;;   0x8000  a hash table of the words seen
;;   0x10000 for each pair of classes: its count's index in the top byte, and what it adds to a word's tallies
;;   0x12000 for each word of the window: its hash, tallies, letters, and 16 bits each for its start and end
;;
;; The tallies have six bits each: pairs of letters, unusual ones, changes of case, and changes between digits and the
;; rest. Words are listed without a branch, since no processor can predict where one ends.
(module
  (memory (export "memory") 2)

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
    (local.set $slot (call $slotOf (i32.const 0x1000) (i32.const 0xffc) (local.get $key)))
    (i32.store (local.get $slot) (local.get $key))
    (i32.store offset=0x5000 (local.get $slot) (local.get $count)))

  ;; Makes features of the counts between two indexes, as shares of $total.
  (func (export "divide") (param $from i32) (param $to i32) (param $total i32)
    (local $offset i32)
    (loop $counts
      (local.set $offset (i32.shl (local.get $from) (i32.const 2)))
      (f32.store offset=0xe00
        (local.get $offset)
        (f32.demote_f64
          (f64.div
            (f64.convert_i32_u (i32.load offset=0xc00 (local.get $offset)))
            (f64.max (f64.convert_i32_u (local.get $total)) (f64.const 1)))))
      (br_if $counts (i32.lt_u (local.tee $from (i32.add (local.get $from) (i32.const 1))) (local.get $to)))))

  (func (export "reset")
    (memory.fill (i32.const 0xc00) (i32.const 0) (i32.const 0x400))
    (memory.fill (i32.const 0x8000) (i32.const 0) (i32.const 0x8000)))

  ;; Counts the characters up to the line feed at $end, and lists the words. Returns the end of the list.
  (func $listWords (param $end i32) (result i32)
    (local $at i32) (local $code i32) (local $class i32) (local $pair i32) (local $count i32) (local $inWord i32)
    (local $codeBefore i32) (local $classBefore i32) (local $inWordBefore i32)
    (local $word i32) (local $start i32) (local $hash i32) (local $tallies i32) (local $letters i32) (local $bits i32)
    (local.set $at (i32.const 0x2000))
    (local.set $word (i32.const 0x12000))
    (local.set $classBefore (i32.const 36))
    (loop $characters
      (local.set $code (i32.load16_u (local.get $at)))
      (local.set $code (select (local.get $code) (i32.const 127) (i32.lt_u (local.get $code) (i32.const 127))))
      (local.set $class (i32.load8_u (local.get $code)))
      (local.set $pair
        (i32.load offset=0x10000
          (i32.shl (i32.add (i32.mul (local.get $classBefore) (i32.const 38)) (local.get $class)) (i32.const 2))))
      ;; $add, written out, since V8 does not inline it.
      (local.set $count (i32.shl (local.get $class) (i32.const 2)))
      (i32.store offset=0xc00 (local.get $count) (i32.add (i32.load offset=0xc00 (local.get $count)) (i32.const 1)))
      (local.set $count (i32.shl (i32.shr_u (local.get $pair) (i32.const 24)) (i32.const 2)))
      (i32.store offset=0xc00 (local.get $count) (i32.add (i32.load offset=0xc00 (local.get $count)) (i32.const 1)))
      ;; The word so far is always written, and is kept if it has ended.
      (i32.store (local.get $word) (local.get $hash))
      (i32.store offset=4 (local.get $word) (local.get $tallies))
      (i32.store offset=8 (local.get $word) (local.get $letters))
      (i32.store16 offset=12 (local.get $word) (local.get $start))
      (i32.store16 offset=14 (local.get $word) (local.get $at))
      (local.set $bits (i32.load offset=0x480 (i32.shl (local.get $code) (i32.const 2))))
      (local.set $inWord (i32.shr_s (local.get $bits) (i32.const 31)))
      (local.set $word
        (i32.add
          (local.get $word)
          (i32.and (i32.and (local.get $inWordBefore) (i32.const 16)) (i32.xor (local.get $inWord) (i32.const -1)))))
      (local.set $start (select (local.get $start) (local.get $at) (local.get $inWordBefore)))
      (local.set $letters (i32.and (i32.or (local.get $letters) (local.get $bits)) (local.get $inWord)))
      (local.set $hash
        (i32.and
          (i32.add (i32.mul (local.get $hash) (i32.const 31)) (i32.or (local.get $code) (i32.const 0x20)))
          (local.get $inWord)))
      (local.set $code (i32.and (local.get $code) (i32.const 31)))
      (local.set $pair
        (i32.and
          (local.get $pair)
          (i32.xor
            (i32.load8_u offset=0x80 (i32.or (i32.shl (local.get $codeBefore) (i32.const 5)) (local.get $code)))
            (i32.const -1))))
      (local.set $tallies (i32.and (i32.add (local.get $tallies) (local.get $pair)) (local.get $inWord)))
      (local.set $codeBefore (local.get $code))
      (local.set $classBefore (local.get $class))
      (local.set $inWordBefore (local.get $inWord))
      (br_if $characters (i32.le_u (local.tee $at (i32.add (local.get $at) (i32.const 2))) (local.get $end))))
    (local.get $word))

  (func $countWords (param $end i32)
    (local $word i32) (local $start i32) (local $length i32) (local $key i32) (local $slot i32) (local $count i32)
    (local $isNew i32) (local $isNumber i32) (local $isName i32) (local $tallies i32)
    (local $pairs i32) (local $unusual i32) (local $caseChanges i32) (local $isOdd i32)
    (local.set $word (i32.const 0x12000))
    (call $add (i32.const 92) (i32.shr_u (i32.sub (local.get $end) (local.get $word)) (i32.const 4)))
    (loop $words
      (if (i32.ge_u (local.get $word) (local.get $end)) (then (return)))
      (local.set $start (i32.load16_u offset=12 (local.get $word)))
      (local.set $length (i32.shr_u (i32.sub (i32.load16_u offset=14 (local.get $word)) (local.get $start)) (i32.const 1)))
      (local.set $key (i32.add (i32.and (i32.load (local.get $word)) (i32.const 0x3fffffff)) (i32.const 1)))
      (local.set $slot (call $slotOf (i32.const 0x8000) (i32.const 0x7ffc) (local.get $key)))
      (local.set $isNew (i32.eqz (i32.load (local.get $slot))))
      (i32.store (local.get $slot) (local.get $key))
      (local.set $slot (call $slotOf (i32.const 0x1000) (i32.const 0xffc) (local.get $key)))
      (local.set $count (i32.shl (i32.load offset=0x5000 (local.get $slot)) (i32.const 2)))
      (i32.store offset=0xc00
        (local.get $count)
        (i32.add (i32.load offset=0xc00 (local.get $count)) (i32.ne (local.get $count) (i32.const 0))))
      ;; Characters in words of up to 1, 2, 4, 8, 16, 40 and more characters
      (local.set $count
        (i32.shl
          (select
            (i32.sub (i32.const 98) (i32.clz (i32.sub (local.get $length) (i32.const 1))))
            (i32.add (i32.const 71) (i32.gt_u (local.get $length) (i32.const 40)))
            (i32.le_u (local.get $length) (i32.const 16)))
          (i32.const 2)))
      (i32.store offset=0xc00 (local.get $count) (i32.add (i32.load offset=0xc00 (local.get $count)) (local.get $length)))
      (local.set $isNumber (i32.lt_u (i32.sub (i32.load16_u (local.get $start)) (i32.const 0x30)) (i32.const 10)))
      (if (local.get $isNumber)
        (then
          ;; One with an x has the next count
          (call $add (i32.add (i32.const 82) (i32.eq (i32.load16_u offset=2 (local.get $start)) (i32.const 0x78))) (i32.const 1))))
      ;; The other counts are of names, which have 5 to 64 characters.
      (local.set $isName (i32.gt_u (i32.lt_u (i32.sub (local.get $length) (i32.const 5)) (i32.const 60)) (local.get $isNumber)))
      (local.set $tallies (i32.and (i32.load offset=4 (local.get $word)) (i32.sub (i32.const 0) (local.get $isName))))
      (local.set $pairs (i32.and (local.get $tallies) (i32.const 63)))
      (local.set $unusual (i32.and (i32.shr_u (local.get $tallies) (i32.const 6)) (i32.const 63)))
      (local.set $caseChanges (i32.and (i32.shr_u (local.get $tallies) (i32.const 12)) (i32.const 63)))
      (local.set $isOdd (i32.and (local.get $isName) (i32.ge_u (i32.shl (local.get $unusual) (i32.const 1)) (local.get $pairs))))
      ;; 84: it begins with _0x
      (i32.store (i32.const 0xd50)
        (i32.add
          (i32.load (i32.const 0xd50))
          (i32.and
            (local.get $isName)
            (i64.eq (i64.shl (i64.load (local.get $start)) (i64.const 16)) (i64.const 0x00780030005f0000)))))
      ;; 85: letters and digits change places twice or more
      (i32.store (i32.const 0xd54)
        (i32.add
          (i32.load (i32.const 0xd54))
          (i32.ne (i32.and (local.get $tallies) (i32.const 0xf80000)) (i32.const 0))))
      ;; 86: it cannot be pronounced
      (i32.store (i32.const 0xd58)
        (i32.add
          (i32.load (i32.const 0xd58))
          (i32.and (local.get $isOdd) (local.get $isNew))))
      ;; 87: nor is it new
      (i32.store (i32.const 0xd5c)
        (i32.add
          (i32.load (i32.const 0xd5c))
          (i32.gt_u (local.get $isOdd) (local.get $isNew))))
      ;; 88: its case changes more than once, and at least at every fifth character
      (i32.store (i32.const 0xd60)
        (i32.add
          (i32.load (i32.const 0xd60))
          (i32.and
            (i32.gt_u (local.get $caseChanges) (i32.const 1))
            (i32.ge_u (i32.mul (local.get $caseChanges) (i32.const 5)) (local.get $length)))))
      ;; 89: it has three different letters at most
      (i32.store (i32.const 0xd64)
        (i32.add
          (i32.load (i32.const 0xd64))
          (i32.and (local.get $isName) (i32.le_u (i32.popcnt (i32.load offset=8 (local.get $word))) (i32.const 4)))))
      ;; 90, 91 and 94
      (i32.store (i32.const 0xd68) (i32.add (i32.load (i32.const 0xd68)) (local.get $isNew)))
      (i32.store (i32.const 0xd6c) (i32.add (i32.load (i32.const 0xd6c)) (local.get $unusual)))
      (i32.store (i32.const 0xd78) (i32.add (i32.load (i32.const 0xd78)) (local.get $pairs)))
      (local.set $word (i32.add (local.get $word) (i32.const 16)))
      (br $words)))

  ;; A line's length includes the line feed before it.
  (func $longestLine (param $end i32) (result i32)
    (local $at i32) (local $feeds i32) (local $feed i32) (local $start i32) (local $longest i32)
    (local.set $at (local.tee $start (i32.const 0x2000)))
    (loop $blocks
      (local.set $feeds (i16x8.bitmask (i16x8.eq (v128.load (local.get $at)) (i16x8.splat (i32.const 0x0a)))))
      (block $none
        (loop $lines
          (br_if $none (i32.eqz (local.get $feeds)))
          (local.set $feed (i32.add (local.get $at) (i32.shl (i32.ctz (local.get $feeds)) (i32.const 1))))
          (local.set $start (i32.sub (local.get $feed) (local.get $start)))
          (local.set $longest (select (local.get $start) (local.get $longest) (i32.gt_u (local.get $start) (local.get $longest))))
          (if (i32.eq (local.get $feed) (local.get $end)) (then (return (i32.shr_u (local.get $longest) (i32.const 1)))))
          (local.set $start (local.get $feed))
          (local.set $feeds (i32.and (local.get $feeds) (i32.sub (local.get $feeds) (i32.const 1))))
          (br $lines)))
      (local.set $at (i32.add (local.get $at) (i32.const 16)))
      (br $blocks))
    (unreachable))

  ;; Counts the window as if a line feed stood before and after it. Returns the length of its longest line.
  (func (export "countWindow") (param $length i32) (result i32)
    (local $end i32) (local $after i32) (local $words i32) (local $longest i32)
    (local.set $end (i32.add (i32.const 0x2000) (i32.shl (local.get $length) (i32.const 1))))
    (local.set $after (i32.load16_u (local.get $end)))
    (i32.store16 (local.get $end) (i32.const 0x0a))
    (local.set $words (call $listWords (local.get $end)))
    (local.set $longest (call $longestLine (local.get $end)))
    (i32.store16 (local.get $end) (local.get $after))
    (call $countWords (local.get $words))
    (local.get $longest)))
