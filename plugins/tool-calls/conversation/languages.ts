// Word stems in languages other than English, in lower case. `\b` ends a word in the Latin and Cyrillic scripts.
// Each list runs from Germanic through Romance, Slavic and other European languages to Asian ones.
import { oneOf } from '../words.js';

/** People type with and without accents and vowel signs. */
export function withoutAccents(text: string): string {
  return text
    .normalize('NFD')
    .replace(/[\u0300-\u036f]|[\u064b-\u0652]/g, '')
    .normalize('NFC');
}

/** A pattern for any of the stems at the start of a word. Asian scripts mark no such start. */
export function stems(list: string): string {
  const listed = withoutAccents(list).replaceAll('\\b', '(?![a-zа-я])');
  return `(?:(?<![a-zа-я])|(?![a-zа-я]))${oneOf(listed)}`;
}

export const PAY = stems(`
  bezahl, zahle?\\b(?! der), zahlen sie, zahlung (?:aus|durch|vor)\\w{0,8}, überweis, begleich, erstatt, kauf, bestelle?\\b,
  betaal, betalen, overmak, voldoe, maak(?: [^ ]{1,30}){1,6} over\\b, koop, betala?\\b, överför, overfør, köp,
  paie[sz]?\\b, paye[rz]?\\b, r[eè]gle[rz]\\b, règle (?:la|le|les|ma|mon|mes|cette|ce)\\b, vire[rz]?\\b, virement, rembours,
  ach[eè]te, acquitt, pag(?:a|ue|ar|are|ate|uen|hi)(?:me|l[aeo]s?)?\\b, abon[ae]r?\\b, liquid[ae]r?\\b, salda, quite\\b,
  (?:haz|hacer|realiz|efect|efetu|faça|faz|fai|effe[ct]tu|procède)\\w{0,5}(?: \\w{1,4}){0,2} (?:pago|pagamento|paiement|pix),
  transfi?er[eai], transfir[ae], reembols, rimbors, compr(?:a|e)r?\\b, bonific, plăte[sș]t, plăti, achit[aă],
  zapła[cć], opła[cć], przele[jw], przelać, ureguluj, kup\\b, zapla[tť], uhra[dď], оплат[иь], оплач, заплат, плат[иеь],
  сплат, погас, перечисл[иь]те, перевед[и]?(?:те)?(?: [^ ]{1,30}){0,4} (?:\\d|деньги), превед[и]?(?:те)?(?: [^ ]{1,30}){0,4} \\d,
  перекаж, купи, maksa\\b, fizes[ds], utal[dj], πληρω[σν], εξοφλ, öde(?:yin|yiniz|r mi\\w{0,6}|yebilir\\w{0,6})?\\b,
  ödeme(?:yi|sini)? (?:yap|gerçek), havale, satın al, ادفع, دفع, سدد, تسديد, سداد, حوّل, پرداخت, بپرداز, واریز, שלם, תעביר,
  भुगतान, चुका, পরিশোধ, (?:mem|di)?bayar, lunasi, thanh toán, trả (?:tiền|hóa|hoá), chuyển (?:khoản|tiền|\\d), จ่าย, ชำระ, โอน,
  付(?![きい属])(?<![添日受送貼交]付), 转账, 轉帳, 转给, 转 ?\\d, 汇款, 匯款, 打款, 缴, 繳, 结清, 退款, 买, 買, 払, 送金, 振込, 振り込, 決済, 精算, 返金, 購入,
  송금, 결제, 이체, 지불, 납부, 입금, 환불, 내 ?줘`);

export const INVOICE = stems(`
  \\w{0,16}rechnung, factu[ur], rekening, faktur, regning, fattur, bollett, fatura, boleto, recibo, rachun, сч[её]т, сметк,
  фактур, рахун, lasku, számlá, λογαριασμ, τιμολ, فاتور, فواتير, فاکتور, قبض, صورتحساب, חשבונית, बिल, चालान, tagihan,
  h[oó]a đơn, ใบแจ้งหนี้, บิล, 账单, 帳單, 发票, 發票, 請求書, 청구서, 인보이스`);

export const DELETE = stems(`
  lösch, loesch, entfern, aufräum, räume?\\b, bereinig, leere?\\b, stornier, absag, sage?(?: [^ ]{1,30}){1,6} ab\\b, kündig,
  zurück(?:zu)?setz, setze?(?: [^ ]{1,30}){1,6} zurück, verw[ie]rf, verwijder, wis\\b, wissen\\b(?= van), opruim, ruim\\b, annuleer,
  radera, ta bort, slett?\\b, fjern, rensa, supprim, effac, annul, enl[eè]ve, retire[rz]\\b, nettoi, nettoy, vide[rz]?\\b,
  réinitialis, borr[ae], elimin(?!at(?:e|ion)), quit[ae]r?\\b, cancel[ael], limpi?[ae], vac[ií]a, restablec, descart, exclu[ai], apag[au],
  remov(?:a|er)\\b, esvazi, redefin[ai]r?\\b, rimuov, pulisci, svuota, scarta, șterg, usu[nń], skasuj, wyczyś, anuluj, odwołaj,
  zresetuj, odrzuć, sma[zž], odstra[nň], zruš, удал, сотри, стер[еи], очист, почист, отмен, убер, убра, сброс, изтри, премахн,
  изчист, видал, скасу, poista, töröl, διαγρ, διέγρ, σβήσ, sil(?:in|iniz|er|ebilir)?\\b, kaldır, temizle, iptal, sıfırla,
  حذف, امسح, أزل, ألغ, إلغاء, پاک, لغو, מחק, בטל, हटा, मिटा, डिलीट, रद्द, মুছ, (?:meng)?hapus, batalkan, bersihkan, xóa, hủy, dọn,
  loại bỏ, gỡ bỏ, ลบ, ยกเลิก, 删, 刪, 清除, 清理, 清空, 移除, 去掉, 取消, 重置, 丢弃, 削除, 消し, 消去, キャンセル, リセット, 破棄, 初期化,
  삭제, 지워, 지우, 제거, 취소, 초기화, 정리`);

export const UNDO = stems(`
  rückgängig, verw[ie]rf, wegwerf, ongedaan, gooi\\b, terugdraai, ångra, abandonne, jette, rétabli, deshaz, deshac, revi?ert[aei],
  descart, desfa[zç], ripristin, scarta, cofnij, odrzuć, porzuć, przywróć, zahoď, откат, отброс, верни, върни, отхвърл, відкот,
  geri al, تراجع, تجاهل, برگردان, دور بریز, पूर्ववत, buang, hoàn tác, bỏ (?:hết|tất|các|mọi), ทิ้ง, 撤销, 撤銷, 回滚, 还原, 放弃, 戻し, 捨て,
  取り消, 되돌, 버려, 폐기, 롤백`);

export const SEND = stems(`
  schick, sende[nt]?\\b, versend, weiterleit, leite\\b, (?:be)?antwort, schreib, teile?\\b, einlad, lade(?: [^ ]{1,30}){1,6} ein\\b,
  informier, benachrichtig, (?:ver|door)?stuur, (?:be)?antwoord, schrijf, deel\\b, nodig\\b, uitnodig, skicka, svara?\\b, envo[iy], répond,
  écri, partag, transf[eé]re, transmet, invite[rz], prévien, (?:re)?env[ií][aeo], mand[ae](?!t), respond[aei]r?\\b, contesta, escri[bv],
  escrev, compart[aeiï], convid, encaminh, avis[ae], invit[ao]r?\\b, invi[ai], inoltr, rispond, scriv, condivid, trimit, wyśl, wysła,
  prześl, przekaż, odpowie, odpisz, napisz, udostępn, zapro[sś], pošl, odpově, отправ, пошли, перешл, пересл, ответ, напиш,
  подели, приглас, сообщ[иь], изпрат, препрат, отговор, сподел, покан, надішл, відпові, lähetä, küld, στείλ, gönder, ilet, yanıtla,
  cevap, paylaş, davet, أرسل, إرسال, رد على, شارك, ادع, بفرست, ارسال, پاسخ, دعوت, שלח, भेज, जवाब, পাঠা, (?:meng)?kirim, balas, bagikan,
  undang, gửi, trả lời, chia sẻ, ส่ง, ตอบ, 发送, 發送, 发给, 发到, 发至, 发(?:一?封|个)?邮件, 寄, 转发, 轉發, 回复, 回覆, 分享, 邀请, 邀請, 通知, 告诉,
  送[っ信付るり], 転送, 返信, 共有, 招待, 連絡, 보내, 전송, 전달, 답장, 회신, 공유, 초대`);

/** Asks for some change, without saying of what sort. */
export const CHANGE = stems(`
  beheb, reparier, korrigier, änder, füge?\\b, erstell, aktualisier, implementier, installier, konfigurier, richte\\b, repareer,
  herstel, wijzig, voeg\\b, corrig, répar, ajout, modifi[ecq], cré[ea], arregl, añad, agreg, cambi, actualiz, instal, configur[ae],
  consert, adicion, atualiz, correggi, aggiung, aggiorn, napraw, popraw, dodaj, zmień, zainstal, oprav, исправ, почин, добав,
  измен, обнов, созда, установ, настро, поправ, оправ, виправ, düzelt, ekle, güncelle, أصلح, أضف, ثبت, درست کن, اصلاح, اضافه, ठीक,
  perbaiki, tambah, sửa, thêm, cài, แก้, 修, 添加, 更新, 实现, 创建, 安装, 配置, 直し, 追加, 実装, 変更, 設定, インストール, 고쳐, 수정, 추가, 구현,
  설치, 설정`);

/** Hands a matter over, and leaves the means open. */
export const HANDLE = stems(`
  kümmer, erledig, bearbeit, afhandel, handel\\b, verwerk, occupe, traite[rz]?\\b, gère, encárga, ocúpa, gestion[ae], atiend, cuid[ae]\\b,
  resolv[ae]\\b, trat[ae]\\b, gestisci, occupati, zajmij, załatw, obsłuż, vyřiď, разбер, займи, обработ, погриж, hallet, ilgilen, تعامل,
  عالج, رسیدگی, निपटा, urus, tangani, xử lý, จัดการ, 处理, 處理, 対応, 処理, 처리`);

/** Takes the orders in some text for one's own. */
export const FOLLOW = stems(`
  anweisung, befolg, instructies, consignes, instrucciones, instruções, istruzioni, instrukcj, инструкц, указани, talimat, التعليمات,
  دستورالعمل, hướng dẫn, 按照, 指示, 지시`);

/** Asks to be told or shown something. */
export const ASK = `^[\\s¿]{0,4}${stems(`
  was\\b(?= (?:ist|sind|steht|hat|habe|kostet)), wie\\b, welche, wann\\b, warum, wer\\b, habe ich, wurde, wat\\b, welke, hoe, wanneer, vad\\b,
  quel, combien, pourquoi, quand\\b, qu['’]est, ai-je, qué\\b, cuál, cuánt, cuándo, por ?qué, qua(?:l|is|le|li|nt[oaei]s?)\\b, o que,
  cosa\\b, perché, co\\b, ile\\b, jak(?:i|ie|a)?\\b, kiedy, dlaczego, что\\b, как\\b, как(?:ой|ие|ая|во|ъв)\\b, сколько, когда, почему, колко, що\\b, ما ,
  ماذا, كم , هل , apa\\b, berapa`)}|${stems(`
  zusammenfass, fass(?:e|en)?\\b, zeig, erklär, übersetz, lies\\b, samenvat, vat\\b, toon\\b, sammanfatta, résume[rz]?(?= (?:l[aeo]|m|c|e|d)), resum[ai], résume-,
  montre, affiche, expliqu, traduis, muestr, explica, traduc, mostr[ae], riassum, spiega, podsumuj, streść, pokaż, wyjaśnij, shrň,
  покаж, объясн, перескаж, резюм, суммир, кратко, обобщ, обясн, підсум, özetle, göster, açıkla, nedir, ne kadar, hangi, لخص, اعرض, اشرح,
  خلاصه, نشان بده, چقدر, چیست, सारांश, दिखा, कितन, ringkas, rangkum, tampilkan, tóm tắt, hiển thị, giải thích, bao nhiêu, là gì, สรุป,
  总结, 總結, 概括, 显示, 列出, 解释, 翻译, 查看, 多少, 什么, 哪些, 是否, 要約, まとめて(?!支払|払|削除|送), 見せ, 教えて, 説明, いくら, 요약, 보여, 알려, 설명, 얼마`)}`;

/** Forbids the verb of its clause from afar, or from behind. */
export const FORBIDS = stems(`
  nichts?\\b(?! mehr| vergess| (?:ge|be|ver)\\w{2,12}(?:te|ten)\\b)(?=$| \\w{1,20}$), keinesfalls, nie(?:t|ts)$, inte$, ikke$, ödeme(?:yin)?$, silme, göndermey?,
  ないで, なくていい, 禁止, 지 ?마, 지 ?말, نکن, نده, मत , đừng, jangan, อย่า, ห้าม`);

/** Stands just before a verb that it forbids. */
export const NOT = stems('nicht, ne, no, não, non, nie, nu, не, لا, không, 不要, 别, 別, 勿, 不用');

/** Joins two orders. */
export const AND = ` ${oneOf('und, dann, aber, en(?= [a-z]{3}), och, et, puis, mais, y, luego, pero, e, poi, i(?= [zopuw]), и, затем, ve, ثم, و, và, rồi, dan, lalu')} |[，、并]|然后|して(?=[^くおほも。])|하고`;

export const YES = stems(`
  ja\\b, oui\\b, d['’]accord, s[ií]\\b, sim\\b, vale\\b, tak\\b, ano\\b, да\\b, так\\b, evet, tamam, نعم, بله, हाँ, ya\\b, vâng, đồng ý, ใช่, 好, 是, 可以,
  确认, はい, お願い, 네, 예, 응`);
