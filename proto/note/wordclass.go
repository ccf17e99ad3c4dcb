package note

import (
	"strings"
	"sync"
	"unicode/utf8"
)

// class is a set of kinds of word. Titles that no keyword covers
// are read by the kinds that meet in them.
type class uint16

const (
	classTask     class = 1 << iota // step, fix, work
	classAhead                      // recommended, required, open
	classPlan                       // roadmap, priorities: work ahead with no other word
	classUrgent                     // first, now
	classDeferred                   // future, optional
	classPast                       // completed, previous
	classManual                     // setup, usage: steps that are never finished
	classAdvice                     // notes, how to, left off
	classResume                     // continue, pick up: getting back to the work
	classNext                       // next: the step itself
	classStale                      // previous, superseded
	classVerb                       // a verb as it stands in an order
)

func (c class) has(kinds class) bool { return c&kinds != 0 }

// classWords is written like keywordRows.
//
//nolint:misspell // Most of these words are not English.
func classWords() map[class]string {
	return map[class]string{
		classTask: `step, steps, task*, action*, work, item*, thing*, fix, fixes, job*, move*, phase*, milestone*, ticket*, feature*, improvement*,
			enhancement*, change, changes, direction*, point*, issue*, bug*, gap*, check, checks, cleanup, sprint*, deliverable*, order, sequence, path, focus, options, assignment, idea*,
			schritt*, aufgabe*, arbeit*, punkt*, maßnahme*, thema, themen, reihenfolge, étape*, tâche*, travail, travaux, chantier*, amélioration*, piste*,
			paso*, tarea*, acci*, trabajo*, mejora*, passo*, tarefa*, ações, melhoria*, attività, lavor*,
			крок*, завдан*, задач*, робот*, дії, шаг*, работ*, действ*, доработ*, улучшен*,
			任务, 任務, 工作, 步骤, 步驟, 事项, 事項, 行动, 方向, 改进, 优化, 作業, タスク, 課題, 対応, 手順, 改善, 작업, 과제, 단계, 조치, 개선`,
		classAhead: `recommend*, suggest*, propos*, planned, required, needed, necessary, open, queued, missing, further, additional, possible, potential, candidate*,
			manual, owner, human, your, active, urgent, immediate, future, later, deferred, optional, parked, priority, before, near term, short term,
			empfohlen*, geplant*, nötig*, weitere*, möglich*, dringend*, künftig*, zukünftig*, recommandé*, prévu*, ouvert*, requis*, futur*, possibles, prioritaire*,
			recomendad*, sugerid*, abiert*, necesari*, planificad*, posible*, prioritari*, urgente*, inmediat*, abert*, apert*, consigliat*,
			рекоменд*, відкрит*, открыт*, подальш*, дальнейш*, ближайш*, найближч*, майбутн*, будущ*, приоритетн*, пріоритетн*, запланирован*, заплановані,
			建议, 建議, 推荐, 优先, 優先, 未来, 未來, 需要, 待, 推奨, 必要, 将来, 추천, 권장, 우선, 필요, 예정`,
		classPlan: `roadmap, road map, priorities, recommendations, suggestions, queue, agenda, punch list, worklist, wishlist, way forward, path forward, going forward, moving forward,
			from here, to build, to tackle, to address, to investigate, to try, to add, to ship, to verify, you need to, you must, you should do, needs you, needs attention, need to do, must do, should do,
			owed, not yet, nice to have, coming up, on deck, before launch, before merg*, before release, before ship*, before going live, go live, action plan, implementation plan, plan of attack, the plan,
			work plan, execution plan, gaps, highest priority, high priority, launch blockers, release blockers, launch checklist, tech debt, technical debt, arbeitsplan, plan de travail, plan d'action, plan de trabajo, plan de acción,
			план работ*, план действий, план робіт, план дій, хвосты,
			fahrplan, prioritäten, empfehlung*, ausblick, noch nicht, noch zu, feuille de route, priorités, recommandations, à venir, à prévoir, à traiter, à vérifier, pas encore,
			hoja de ruta, prioridades, recomendaciones, falta, faltan, faltante*, qué hacer, a seguir, o que fazer, priorità,
			планы, плани, приоритеты, пріоритети, рекомендации, рекомендації, дорожн* карт*, доделать, доробити,
			路线图, 路線圖, 计划, 計劃, 計畫, 规划, 优先级, 待验收, 还需, 仍需, ロードマップ, 予定, 優先順位, これから, 宿題, 로드맵, 계획, 우선순위`,
		classUrgent: `first, now, immediate*, urgent*, start here, top priority, highest priority, zuerst, sofort, jetzt, d'abord, premier, immédiat*, maintenant,
			primero, ahora, inmediat*, agora, сначала, сейчас, срочн*, спочатку, зараз, термінов*, 立即, 马上, 首先, 最优先, 最優先, まず, 最初, 먼저, 즉시, 바로`,
		classDeferred: `future, later, someday, eventually, optional, deferred, parked, backlog, idea*, nice to have, wishlist, long term, longer term, low priority, not blocking, non blocking, not part of,
			später, ideen, künftig*, zukünftig*, plus tard, futur*, idées, más adelante, opcional*, потом, позже, пізніше, будущ*, майбутн*, 未来, 未來, 长期, 可选, 将来, 나중, 장기`,
		classPast: `done, completed, finished, fixed, resolved, closed, applied, made, taken, performed, shipped, delivered, added, landed, implemented, did, was, were,
			previous, prior, earlier, old, former, superseded, archived, historical, history, obsolete, last session, this session,
			erledigt*, bisherig*, früher*, terminé*, réalisé*, effectué*, précédent*, ancien*, hech*, realizad*, completad*, anterior*, feit*,
			выполнен*, сделан*, предыдущ*, виконан*, зроблен*, попередн*, 已, 历史, 歷史, 上次, 上一, 済, 完了, 前回, 완료, 이전`,
		classManual: `how, setup, set up, install*, usage, use, using, run, running, start*, quickstart, getting started, build, building, test, tests, testing, repro*, rollback, restor*, recover*, troubleshoot*,
			workflow, process, procedure, protocol, flow, pipeline, convention*, guideline*, principle*, practice*, tip*, style, pattern*, example*, adding, if, when, every, always, read, reading, local*, develop*, environment, works, working,
			anleitung, einricht*, starten, testen, ablauf, wie, comment, utilis*, lancer, démarr*, cómo, como, instal*, uso, ejecut*, flujo, как, як, запуск*, установ*,
			如何, 怎么, 安装, 使用, 运行, 启动, 流程, 方法, 使い方, 起動, 環境, 실행, 설치, 방법`,
		classAdvice: `left off, how to, comment, cómo, как, як, 如何, checklist, check list, kickoff, committed, note*, context, tips, advice, guidance, reminder*, to know, read, reading, prompt, command*, quick start,
			hinweis*, nota*, contexte, contexto, conseil*, consejo*, заметк*, нотатк*, 提示, 须知, メモ, 메모, 참고`,
		classResume: `resum*, continu*, pick up, pick this up, picking up, pickup, new session, new chat, fresh session, weitermachen, wiedereinstieg, fortsetz*,
			reprendre, reprise, retom*, riprendere, продовж*, продолж*, 继续, 繼續, 再開, 재개`,
		classNext: `next, nächst*, prochain*, próxim*, siguiente*, prossim*, наступн*, следующ*, 下一, 次の, 次に, 다음`,
		classStale: `previous, prior, earlier, old, older, superseded, archive*, historical, obsolete, outdated, stale,
			veraltet*, frühere*, obsolète*, ancien*, obsolet*, anterior*, устарев*, застаріл*, 旧, 过时, 已过期, 이전`,
		classVerb: `add, address, adjust, apply, ask, audit, build, bump, change, check, choose, clean, close, commit, complete, configure, confirm, connect, continue, convert, create,
			debug, decide, define, delete, deploy, design, document, drop, enable, extend, extract, figure, fill, find, finish, fix, generate, get, handle, hook, implement, improve, integrate, investigate,
			land, make, measure, merge, migrate, move, open, pick, polish, port, prepare, profile, publish, push, rebase, rebuild, refactor, release, remove, rename, replace, rerun, re run, resolve,
			restore, retry, review, rewrite, rotate, run, send, set, ship, split, start, submit, swap, switch, test, try, update, upgrade, upload, validate, verify, wait, wire, write,
			prüfen, testen, bauen, ergänzen, einbauen, umsetzen, beheben, anlegen, erstellen, einrichten, entfernen, schreiben, ausführen, anpassen, klären, eintragen, aktualisieren,
			ajouter, corriger, créer, vérifier, tester, écrire, mettre, déployer, publier, finir, terminer, supprimer, faire, valider, implémenter, brancher,
			añadir, agregar, corregir, crear, verificar, probar, revisar, implementar, desplegar, subir, terminar, definir, configurar, actualizar, eliminar, hacer, migrar, restaurar, incorporar,
			adicionar, corrigir, criar, testar, rodar, validar, aggiungere, creare, verificare,
			добавить, исправить, проверить, сделать, создать, написать, реализовать, настроить, запустить, обновить, удалить,
			додати, виправити, перевірити, зробити, створити, написати, реалізувати, налаштувати, запустити, оновити, видалити,
			请, 請, 先, 把, 补充, 补齐, 确认, 检查, 继续`,
	}
}

type classPhrase struct {
	phrase
	class class
}

var classPhrases = sync.OnceValue(func() map[string][]classPhrase {
	byPrefix := map[string][]classPhrase{}
	for kind, list := range classWords() {
		for _, p := range phrasesOf(list, 0) {
			key := classKey(p.pieces[0])
			byPrefix[key] = append(byPrefix[key], classPhrase{p, kind})
		}
	}
	return byPrefix
})

// classKey returns the first character of an unspaced script, or else the first two bytes.
func classKey(words string) string {
	_, size := utf8.DecodeRuneInString(words)
	return words[:min(len(words), max(size, 2))]
}

// classesOf returns the kinds of all the words of a folded text.
func classesOf(words string) class {
	var found class
	previous := ' '
	for at, r := range words {
		if r != ' ' && (previous == ' ' || unspaced(r) || unspaced(previous)) {
			found |= classesAt(words[at:])
		}
		previous = r
	}
	return found
}

// classesAt returns the kinds of the phrases that begin a folded text.
func classesAt(words string) class {
	var found class
	for _, p := range classPhrases()[classKey(words)] {
		if !found.has(p.class) && p.match(words) > 0 {
			found |= p.class
		}
	}
	return found
}

// namesWork reports whether the words of a title add up to work that lies ahead.
func (c class) namesWork() bool {
	recipe := c.has(classManual) && !c.has(classDeferred)
	return !c.has(classPast) && (c.has(classPlan) || c.has(classTask) && c.has(classAhead) && !recipe)
}

// isDeferred reports whether a title puts its work off, and names no other work beside it.
func isDeferred(title string) bool {
	title = title[:min(len(title), maxTitleBytes)]
	kinds := classesOf(fold(title, ""))
	alsoNow := kinds.has(classUrgent) || containsAny(strings.ToLower(title), "next steps and ", "next steps &", "next steps /")
	return kinds.has(classDeferred) && !alsoNow
}
